package features

import "slices"

// Group is a set of columns that belong together.
type Group struct {
	Name    string
	Columns []string
}

// GateGroups parts the columns of cisave's own gate.
func GateGroups() (groups []Group) {
	for _, c := range slices.Concat(recordColumns, contentColumns) {
		g := slices.IndexFunc(groups, func(group Group) bool { return group.Name == c.group })
		if g < 0 {
			g = len(groups)
			groups = append(groups, Group{Name: c.group})
		}
		groups[g].Columns = append(groups[g].Columns, c.name)
	}
	return groups
}

// StackGroups parts the columns of Jin20 and Machalica19 as their papers do.
func StackGroups() []Group {
	const jin20Sizes, machalica19Crosses = 3, 2
	jin20 := names(jin20Columns)
	machalica19 := Machalica19Columns()
	changes := len(machalicaChangeColumns)
	crosses := len(machalica19) - machalica19Crosses
	return []Group{
		{"jin20_size", append(slices.Clip(jin20[:jin20Sizes]), filesColumn)}, {"jin20_project", jin20[jin20Sizes:]},
		{"machalica19_change", machalica19[:changes]}, {"machalica19_target", machalica19[changes:crosses]}, {"machalica19_cross", machalica19[crosses:]},
	}
}
