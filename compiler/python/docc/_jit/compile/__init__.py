"""From a traced function to its library."""
