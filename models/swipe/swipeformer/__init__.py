"""SwipeFormer (Delgado-Santos et al.): the network, its training and its export."""
