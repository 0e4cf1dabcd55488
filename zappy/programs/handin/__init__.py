"""The files of somebody's program: fetching, unpacking, building and hashing them."""
