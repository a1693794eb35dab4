"""What the server needs before and beside any page: the frame, the routes, and the loading of libraries."""
