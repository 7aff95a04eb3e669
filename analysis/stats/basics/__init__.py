"""What all tests share: their rows, their samples, descriptions and errors."""
