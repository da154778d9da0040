"""`crosscam check`: opens each of a site's cameras and servers, and says what is wrong. It changes none of them."""
