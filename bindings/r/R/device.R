python <- function(module) reticulate::import(module, convert = FALSE)

connect <- function(folder, on = NULL, ...) {
  python("winoforge.numpy")$connect(path.expand(folder), on, ...)
}

disconnect <- function(device) {
  device$close()
  invisible(NULL)
}

# As a double, since a count of cycles soon passes the largest of R's integers.
count <- function(number) reticulate::py_to_r(python("builtins")$float(number))

cycles <- function(device) count(device$cycles)

calls <- function(device) {
  made <- reticulate::iterate(python("builtins")$iter(device$calls), simplify = FALSE)
  text <- function(name) vapply(made, function(call) reticulate::py_to_r(call[[name]]), "")
  data.frame(
    call = text("function"),
    on = text("on"),
    reason = text("reason"),
    cycles = vapply(made, function(call) count(call$cycles), 0)
  )
}
