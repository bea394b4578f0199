"""Build population cells from a seed table and margins, or from small units and shapes."""
