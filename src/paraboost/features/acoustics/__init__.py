"""The kernels behind the ComParE feature sets."""
