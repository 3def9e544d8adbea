"""`wipdeck mcp`: a light front that greets the client, and the SDK's server behind it."""
