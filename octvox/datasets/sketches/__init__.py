"""Line drawings: the files of Google's Quick, Draw!, and generated doodles."""
