function result = acf(signal, lags, options)
%ACF The autocorrelation at the lags from 0 to LAGS, as R's acf defines it.
%   SIGNAL is a vector, or has a series in each column. RESULT(K + 1, I, J) tells how series I at
%   time T + K goes with series J at time T.
arguments
    signal (:, :) double {mustBeReal, mustBeNonsparse, mustBeNonempty}
    lags (1, 1) double {mustBeInteger, mustBeNonnegative}
    options.Type (1, 1) string {mustBeMember(options.Type, ["correlation", "covariance"])} = "correlation"
    options.Demean (1, 1) logical = true
end
if isvector(signal)
    signal = signal(:);
end
doubles = py.importlib.import_module("winoforge.runtime.library.doubles");
flat = doubles.acf(signal(:).', size(signal), lags, options.Type, options.Demean);
result = reshape(double(flat), [], size(signal, 2), size(signal, 2));
end
