function product = matmul(a, b)
%MATMUL The matrix product A * B, as doubles, on the array where that is faster.
%   Whole numbers go to the array exactly, and others only with a tolerance.
arguments
    a (:, :) double {mustBeReal, mustBeNonsparse}
    b (:, :) double {mustBeReal, mustBeNonsparse}
end
if isempty(a) || isempty(b) || size(a, 2) ~= size(b, 1)
    product = a * b;
    return
end
doubles = py.importlib.import_module("winoforge.runtime.library.doubles");
flat = doubles.matmul(a(:).', b(:).', [size(a), size(b, 2)]);
product = reshape(double(flat), size(a, 1), size(b, 2));
end
