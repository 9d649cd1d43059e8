"""The engines that can be put under control."""
