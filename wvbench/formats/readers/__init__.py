"""One module for each vector format, with the functions `matches` and `read`."""
