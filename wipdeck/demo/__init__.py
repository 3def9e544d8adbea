"""`wipdeck demo`: a scratch project and a scripted stand-in agent, for a first handoff."""
