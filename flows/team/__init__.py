"""The team: roles, the models behind them, the rules that they get, and calls to them."""
