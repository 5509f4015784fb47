package sdk

import (
	"google.golang.org/protobuf/proto"

	pb "github.com/tacit-auth/tacit/plugins/sdk/proto/tacit/plugin/v1"
)

// MarshalBinary encodes e as the protocol's Events message. Two encodings joined
// end to end decode as one stretch of events.
func (e Events) MarshalBinary() ([]byte, error) {
	return proto.Marshal(e.proto())
}

// UnmarshalBinary is the reverse of [Events.MarshalBinary].
func (e *Events) UnmarshalBinary(data []byte) error {
	var p pb.Events
	if err := proto.Unmarshal(data, &p); err != nil {
		return err
	}
	*e = eventsFrom(&p)
	return nil
}
