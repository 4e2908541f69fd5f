package features

import "slices"

// Group is a set of columns that belong together. A study drops or shuffles them as one.
type Group struct {
	Name    string
	Columns []string
}

// GateGroups divides the columns of cisave's own gate into groups.
func GateGroups() []Group {
	var groups []Group
	for _, column := range slices.Concat(recordColumns, changeColumns) {
		place := slices.IndexFunc(groups, func(group Group) bool { return group.Name == column.group })
		if place < 0 {
			place = len(groups)
			groups = append(groups, Group{Name: column.group})
		}
		groups[place].Columns = append(groups[place].Columns, column.name)
	}
	return groups
}

// StackGroups divides the columns of Jin20 and Machalica19 into groups, as their papers do.
func StackGroups() []Group {
	return []Group{
		{Name: "jin20_size", Columns: append(names(jin20SizeColumns), filesColumn)},
		{Name: "jin20_project", Columns: names(jin20ProjectColumns)},
		{Name: "machalica19_change", Columns: names(machalica19ChangeColumns)},
		{Name: "machalica19_target", Columns: slices.Clone(machalica19TargetColumns)},
		{Name: "machalica19_cross", Columns: slices.Clone(machalica19CrossColumns)},
	}
}
