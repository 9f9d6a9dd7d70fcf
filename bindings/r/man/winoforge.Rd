\name{winoforge}
\alias{acf}
\alias{calls}
\alias{connect}
\alias{cycles}
\alias{disconnect}
\alias{matmul}
\title{Autocorrelation and matrix products on an FPGA}
\description{
Between \code{connect} and \code{disconnect}, \code{acf} and \code{matmul} may run on the array.
They give what \code{stats::acf} and \code{\%*\%} give. Whole numbers go to the array exactly, and
others only with a tolerance.
}
\usage{
connect(folder, on = NULL, ...)
disconnect(device)
acf(x, lag.max = NULL, type = c("correlation", "covariance", "partial"),
    plot = TRUE, na.action = stats::na.fail, demean = TRUE, ...)
matmul(x, y)
calls(device)
cycles(device)
}
\arguments{
\item{folder}{A project's \file{build} folder, or a deployment folder.}
\item{on}{\code{"emulator"}, \code{"sim"} or a board.}
\item{...}{For \code{connect}, the options of Python's \code{winoforge.numpy.connect}, such as
  \code{offload = "always"} and \code{tolerance = 1e-6}. For \code{acf}, those of the plot.}
\item{device}{What \code{connect} returned.}
\item{x, y}{A series, or for \code{matmul} matrices or vectors.}
\item{lag.max, type, plot, na.action, demean}{As for \code{\link[stats]{acf}}.}
}
\value{
\code{calls} gives a data frame of where each call ran and why. \code{cycles} gives the cycles that
the array has counted.
}
