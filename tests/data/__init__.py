"""How `Matches` reads rows, whichever way they come in."""
