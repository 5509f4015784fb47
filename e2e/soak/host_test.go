package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tacit-auth/tacit/core/store"
)

const callTimeout = 10 * time.Second

// status is an answer other than 200.
type status int

func (s status) Error() string { return fmt.Sprint("status ", int(s)) }

// host speaks the agent's protocol, on TLS connections of its own.
type host struct {
	name, credential, issuer string
	client                   *http.Client
}

func (s *site) newClient() *http.Client {
	transport := &http.Transport{DialContext: s.dial, TLSClientConfig: s.tls, DisableCompression: true, MaxIdleConnsPerHost: 4}
	s.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: callTimeout}
}

func (s *site) newHost(name string) *host {
	return &host{name: name, credential: store.NewToken(), issuer: s.issuer, client: s.newClient()}
}

func (h *host) call(path string, message, reply any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return post(h.client, h.issuer+path, http.Header{"Authorization": {"Bearer " + h.credential}}, body, reply)
}

// post decodes the reply of any status.
func post(client *http.Client, url string, header http.Header, body []byte, reply any) error {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil {
		err = json.Unmarshal(text, reply)
	}
	if response.StatusCode != http.StatusOK {
		return status(response.StatusCode)
	}
	return err
}
