"""The console, the HTTP API, and the health checks and metrics of each process."""
