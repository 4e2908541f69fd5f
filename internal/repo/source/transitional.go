package source

// ModuleName is the former name of [GoModulePath].
func ModuleName(goMod string) string { return GoModulePath(goMod) }
