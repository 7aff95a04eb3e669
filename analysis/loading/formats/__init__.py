"""From bytes to cells. Nothing here knows a lab program or what a column means."""
