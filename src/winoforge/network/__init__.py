"""A float network as a whole: its rules, its lowering to nodes, and its evaluation."""
