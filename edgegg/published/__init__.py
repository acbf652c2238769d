"""The methods of the papers, in float64 and with nothing added."""
