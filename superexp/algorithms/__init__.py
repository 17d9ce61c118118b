"""One short module for each paper, and the stages that they share."""
