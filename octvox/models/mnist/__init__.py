"""Models of the 16-cubes of 3D MNIST."""
