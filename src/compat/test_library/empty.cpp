// Users' builds name libtpcsim_shared.so and libTpcElfReader.so by path, but call nothing in them.
