package mad

// MultiPathCounts are the components that every MultiPathRecord must have: how many SGIDs and DGIDs follow.
const MultiPathCounts ComponentMask = 3 << 19

// MaxMultiPathGIDs is how many fit in one MAD.
const MaxMultiPathGIDs = (Size - recordsAt - multiPathGIDsAt) / 16

const multiPathGIDsAt = 24

// MultiPathRecord asks for paths from some ports to some others.
type MultiPathRecord struct {
	PathRecord           // what the paths must be like; NumbPath counts them all together
	SGIDCount, DGIDCount uint8
	GIDs                 [MaxMultiPathGIDs]GID // the SGIDs, and then the DGIDs
}

func (r *MultiPathRecord) layout(c codec) {
	bits(c, 32, 8, &r.TrafficClass)
	bits(c, 41, 7, &r.NumbPath)
	bits(c, 48, 16, &r.PKey)
	bits(c, 64, 12, &r.QoSClass)
	bits(c, 76, 4, &r.SL)
	r.Limits.layout(c, 80, 88)
	high, low := r.ServiceID>>56, r.ServiceID
	bits(c, 104, 8, &high)
	bits(c, 120, 8, &r.SGIDCount)
	bits(c, 128, 8, &r.DGIDCount)
	bits(c, 136, 56, &low)
	r.ServiceID = high<<56 | low
}

// DecodeMultiPathRecord reads the attribute, from a whole query.
func DecodeMultiPathRecord(record Record) (r MultiPathRecord) {
	r.layout(codec{data: record.data()})
	for i := range r.GIDs {
		r.GIDs[i].layout(codec{data: record[multiPathGIDsAt+16*i:].data()}, 0)
	}
	return r
}

// Encode writes the attribute.
func (r MultiPathRecord) Encode() Record {
	var head Data
	r.layout(codec{&head, true})
	record := newRecord(head[:multiPathGIDsAt])
	for _, gid := range r.GIDs {
		record = append(record, gid.bytes()...)
	}
	return record
}

// PathComponents returns the components of a PathRecord that mean the same as these of a MultiPathRecord.
func (c ComponentMask) PathComponents() (path ComponentMask) {
	const serviceIDHigh, serviceIDLow = 1 << 0, 1 << 1
	for multi, same := range map[ComponentMask]ComponentMask{
		1 << 4: PathTClass, 1 << 6: PathNumbPath, 1 << 7: PathPKey, 1 << 8: PathQoSClass, 1 << 9: PathSL,
		3 << 10: PathMTU, 3 << 12: PathRate, 3 << 14: PathLife, 1 << 16: serviceIDHigh, 1 << 21: serviceIDLow,
	} {
		if c.Has(multi) {
			path |= same
		}
	}
	return path
}
