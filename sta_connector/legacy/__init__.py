"""Import the four tables of the Go connector."""
