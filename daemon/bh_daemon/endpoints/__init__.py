"""Where a browser is: found, named by the caller, launched or rented."""
