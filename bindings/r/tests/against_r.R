# The package against R's own functions, on the array that the arguments name:
#   Rscript against_r.R FOLDER ON

where <- commandArgs(trailingOnly = TRUE)
set.seed(1)
whole <- function(count, size) round(runif(count, -size, size))

device <- winoforge::connect(where[1], where[2], offload = "always")
last <- function() tail(winoforge::calls(device), 1)

# Each check must make one more call, in the place that it names.
same <- function(ours, theirs, on = where[2], within = 0) {
  before <- nrow(winoforge::calls(device))
  force(ours)
  made <- winoforge::calls(device)$on
  stopifnot(identical(made[seq_along(made) > before], on))
  if (inherits(theirs, "acf")) {
    stopifnot(identical(is.na(ours$acf), is.na(theirs$acf)))
    stopifnot(all(abs(ours$acf - theirs$acf) <= 1e-9 * max(1, abs(theirs$acf), na.rm = TRUE), na.rm = TRUE))
    ours$acf <- theirs$acf
  }
  stopifnot(if (within) max(abs(ours - theirs)) <= within * max(abs(theirs)) else identical(ours, theirs))
}
same_acf <- function(x, ..., on = where[2]) {
  same(winoforge::acf(x, ..., plot = FALSE), stats::acf(x, ..., plot = FALSE), on)
}
same_product <- function(x, y, ...) same(winoforge::matmul(x, y), x %*% y, ...)

walk <- cumsum(whole(600, 300))
same_acf(walk)
same_acf(as.integer(walk), lag.max = 40, type = "covariance", demean = FALSE)
same_acf(walk[1:9], lag.max = 100)
same_acf(walk[1:50], lag.max = 0)
same_acf(whole(100, 2e9), lag.max = 5)
same_acf(cbind(a = walk[1:80], b = walk[4:83], flat = 7), lag.max = 6)
same_acf(cbind(mdeaths, fdeaths))
same_acf(5)
same_acf(lh, on = "cpu")
same_acf(c(walk[1:20], NA), na.action = na.pass, on = character())
same_acf(walk, type = "partial", on = character())

a <- matrix(whole(9 * 14, 3e4), 9, dimnames = list(rows = letters[1:9], NULL))
b <- matrix(as.integer(whole(14 * 5, 2e6)), 14, dimnames = list(NULL, LETTERS[1:5]))
same_product(a, b) # beyond R's integers, and exact
same_product(unname(a), b[, 1])
same_product(a[1, ], b)
same_product(1:3, 4:6)
same_product(matrix(2), matrix(3))
same_product(a / 4, b, on = "cpu")
stopifnot(last()$reason == "floats need a tolerance")
same_product(replace(a, 1, NA), b, on = character())
same_product(1:3, t(1:2), on = character())
stopifnot(inherits(try(winoforge::matmul(a, a), silent = TRUE), "try-error"))

stopifnot(winoforge::cycles(device) > 0, winoforge::cycles(device) == sum(winoforge::calls(device)$cycles))
winoforge::disconnect(device)
same_product(a, b, on = character())

device <- winoforge::connect(where[1], where[2], offload = "always", tolerance = 1e-6)
same_product(a / 7, b, within = 1e-6)
winoforge::disconnect(device)
cat("all agree\n")
