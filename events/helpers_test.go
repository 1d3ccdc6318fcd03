package events_test

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
