package httpprovider

import (
	"errors"
	"strings"

	"reeve/sdk/provider"
)

// RetryUnsigned is for a service that signs a model's reasoning and may later refuse
// the signature. If call fails as a bad request whose message holds sign, in any case,
// it is made once more with afresh set, and must then leave the signed reasoning out.
func RetryUnsigned(sign string, call func(afresh bool) (provider.Reply, error)) (provider.Reply, error) {
	reply, err := call(false)
	failure, ok := errors.AsType[*provider.Error](err)
	if ok && failure.Kind == provider.BadRequest && strings.Contains(strings.ToLower(failure.Message), strings.ToLower(sign)) {
		return call(true)
	}
	return reply, err
}
