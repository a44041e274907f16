"""Getting the content of a URL: over plain HTTP first, and in a browser only when the page needs one."""
