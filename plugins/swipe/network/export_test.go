package network

// Run takes resampled swipes.
func (n *Network) Run(input []float32) ([]float32, error) { return n.run(input) }
