package events_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/internal/wire"
)

func TestAPartitionOfEveryPossiblePortFitsTheLog(t *testing.T) {
	key := events.PKey(0x10)
	large := events.Partition{Name: "large", Key: key, Groups: []events.Group{key.Broadcast()}}
	for port := range events.GUID(events.MaxLID) {
		large.Members = append(large.Members, events.Member{Port: port + 1, Full: true, First: 1})
	}
	config := events.Config{Partitions: []events.Partition{large, {Name: "small", Key: 0x11}}}
	text, err := json.Marshal(&config)
	if err == nil {
		_, err = wire.Split(text, wire.PartSize)
	}
	if err != nil {
		t.Fatal(err)
	}
	var got events.Config
	err = json.Unmarshal(text, &got)
	if err != nil || !reflect.DeepEqual(got, config) {
		t.Fatalf("it reads back as %d other partitions: %v", len(got.Partitions), err)
	}
}
