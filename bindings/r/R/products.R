# An array reaches Python as one block of memory, where a vector would become a list.
flat <- function(x) array(as.double(x))

doubles <- function(name, ...) {
  as.vector(reticulate::py_to_r(python("winoforge.runtime.library.doubles")[[name]](...)))
}

is_plain <- function(x) is.numeric(x) && !isS4(x) && length(x) > 0 && all(is.finite(x))

matmul <- function(x, y) {
  if (!(is_plain(x) && is_plain(y) && length(dim(x)) %in% c(0, 2) && length(dim(y)) %in% c(0, 2))) {
    return(x %*% y)
  }
  left <- if (is.matrix(x)) dim(x) else c(1, length(x))
  right <- if (is.matrix(y)) dim(y) else c(length(y), 1)
  if (left[2] != right[1]) {
    return(x %*% y) # an outer product of vectors, or R's own error
  }
  product <- matrix(doubles("matmul", flat(x), flat(y), c(left, right[2])), left[1])
  names <- c(if (is.null(dimnames(x))) list(NULL) else dimnames(x)[1],
             if (is.null(dimnames(y))) list(NULL) else dimnames(y)[2])
  if (!is.null(unlist(names))) dimnames(product) <- names
  product
}

acf <- function(x, lag.max = NULL, type = c("correlation", "covariance", "partial"),
                plot = TRUE, na.action = stats::na.fail, demean = TRUE, ...) {
  type <- match.arg(type)
  name <- deparse1(substitute(x))
  signal <- na.action(stats::as.ts(x))
  sizes <- c(NROW(signal), NCOL(signal))
  lags <- min(if (is.null(lag.max)) floor(10 * diff(log10(rev(sizes)))) else lag.max, sizes[1] - 1)
  if (type == "partial" || !is_plain(signal) || !isTRUE(lags >= 0)) {
    result <- stats::acf(x, lag.max, type, plot = FALSE, na.action = na.action, demean = demean)
  } else {
    # With one lag, stats::acf costs little, and gives all of the object but its two arrays.
    result <- stats::acf(signal, 0, type, plot = FALSE, demean = FALSE)
    values <- doubles("acf", flat(signal), sizes, lags, type, as.logical(demean))
    result$acf <- array(values, c(floor(lags) + 1, sizes[2], sizes[2]))
    sign <- ifelse(lower.tri(diag(sizes[2])), -1, 1)
    result$lag <- outer(0:lags, sign / stats::frequency(signal))
  }
  result$series <- name
  if (!plot) {
    return(result)
  }
  plot(result, ...)
  invisible(result)
}
