function device = connect(folder, varargin)
%CONNECT Open the array of a build folder or a deployment folder.
%   DEVICE = WINOFORGE.CONNECT("build", "on", "sim", "offload", "always") takes the options of
%   Python's winoforge.numpy.connect as pairs. DEVICE.close() ends it, and DEVICE.cycles counts.
%
%   These wrappers have not been run in MATLAB.
module = py.importlib.import_module("winoforge.numpy");
device = module.connect(string(folder), pyargs(varargin{:}));
end
