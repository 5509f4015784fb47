package swipe

// Labels returns what the plugin binds its templates and states to.
func (p *Plugin) Labels() (template, state string) {
	return p.model.templateLabel(), p.model.stateLabel()
}
