package oidc

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/zitadel/oidc/v3/pkg/oidc"
)

func TestABadRequestGoesBackWithItsErrorStateAndIssuer(t *testing.T) {
	w := newWorld(t, "", "")
	for name, c := range map[string]struct {
		changes params
		want    string
	}{
		"an unknown acr":           {params{"acr_values": "gold silver"}, "unmet_authentication_requirements"},
		"an unknown essential acr": {params{"acr_values": basic, "claims": `{"id_token":{"acr":{"essential":true,"value":"gold"}}}`}, "unmet_authentication_requirements"},
		"malformed claims":         {params{"claims": `{"id_token":`}, "invalid_request"},
		"plain PKCE":               {params{"code_challenge_method": "plain"}, "invalid_request"},
		"PKCE with no method":      {params{"code_challenge_method": ""}, "invalid_request"},
		"a public client, no PKCE": {params{"client_id": "spa", "redirect_uri": "https://spa.example/", "code_challenge": "", "code_challenge_method": ""}, "invalid_request"},
		"the implicit flow":        {params{"response_type": "id_token token"}, "unsupported_response_type"},
		"the fragment mode":        {params{"response_mode": "fragment"}, "invalid_request"},
		"no openid":                {params{"scope": "profile"}, "invalid_scope"},
		"none with login":          {params{"prompt": "none login"}, "invalid_request"},
		"a negative max_age":       {params{"max_age": "-1"}, "invalid_request"},
		"a request object":         {params{"request": "x"}, "request_not_supported"},
		"a request URI":            {params{"request_uri": "https://app.example/r"}, "request_uri_not_supported"},
		"a forged hint":            {params{"id_token_hint": "e30.e30.e30"}, "invalid_request"},
		"an endless nonce":         {params{"nonce": strings.Repeat("n", maxStored)}, "invalid_request"},
	} {
		before, b := w.Dump(), w.browser("laptop").authorize(c.changes)
		if got := b.answer("error"); got != c.want || w.Dump() != before {
			t.Errorf("%s: got %s, want %s and nothing stored", name, got, c.want)
		}
	}
	w.browser("laptop").open(authorization(params{"acr_values": confirmed}) + "&acr_values=" + basic).wantError("invalid_request")
}

func TestARedirectURIMustMatchExactly(t *testing.T) {
	w := newWorld(t, "", "")
	for _, uri := range []string{"", "https://app.example/back", callback + "&x=1", "https://APP.example/back?tenant=1", "https://spa.example/"} {
		w.browser("laptop").authorize(params{"redirect_uri": uri}).wantPage(http.StatusBadRequest, "not registered")
	}
	if b := w.browser("laptop").authorize(nil); b.answer("tenant") != "1" {
		t.Fatal("the URI lost its own query")
	}
}

func TestFormPostCarriesCodesAndErrorsAsText(t *testing.T) {
	b := newWorld(t, "", "").browser("laptop")
	for acr, field := range map[string]string{basic: `name="code"`, "gold": `value="unmet_authentication_requirements"`} {
		b.authorize(params{"response_mode": "form_post", "acr_values": acr, "state": `"><b>`})
		for _, words := range []string{field, `action="` + callback + `"`, `value="` + issuer + `"`, `value="&#34;&gt;&lt;b&gt;"`} {
			b.wantPage(http.StatusOK, words)
		}
		if !strings.Contains(b.page.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'") {
			t.Fatal("the page can be framed")
		}
	}
}

func TestAPostedRequestIsRepeatedAsAGetAndNeverWithA307(t *testing.T) {
	b := newWorld(t, "", "").browser("laptop")
	path, form, _ := strings.Cut(authorization(nil), "?")
	if b.send(postForm(path, form)).Code != http.StatusSeeOther {
		t.Fatalf("got %d", b.page.Code)
	}
	b.open(b.page.Header().Get("Location")).tokens()
}

func TestOnlyAPublicClientsOriginGetsCORSAndNeverAtAuthorize(t *testing.T) {
	b := newWorld(t, "", "").browser("laptop")
	for _, c := range []struct{ path, origin, want string }{
		{tokenPath, "https://spa.example", "https://spa.example"}, {keysPath, "https://spa.example", "https://spa.example"},
		{tokenPath, "https://evil.example", ""}, {tokenPath, "https://app.example", ""}, {authorization(nil), "https://spa.example", ""},
	} {
		r := httptest.NewRequest(http.MethodGet, issuer+c.path, nil)
		r.Header.Set("Origin", c.origin)
		if h := b.send(r).Header(); h.Get("Access-Control-Allow-Origin") != c.want || h.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%+v: got %v", c, h)
		}
	}
}

func TestDiscoveryListsJustWhatWorks(t *testing.T) {
	w := newWorld(t, "", "[acr.confirmed]\nvalues = [\"silver\", \"2\"]")
	listed := want(t, w.do(httptest.NewRequest(http.MethodGet, issuer+oidc.DiscoveryEndpoint, nil)), object{
		"acr_values_supported": []string{basic, "silver", "2", strong}, "response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
	})
	for name, address := range listed {
		if strings.HasSuffix(name, "_endpoint") && w.do(httptest.NewRequest(http.MethodPost, address.(string), nil))["status"] == http.StatusNotFound {
			t.Errorf("%s is not served", name)
		}
	}
}

func FuzzTheClaimsParameterNeverMakesAnACREssentialByItself(f *testing.F) {
	f.Add(`{"id_token":{"acr":{"essential":true,"values":["a"]},"sub":{"value":"b"},"email":null}}`)
	f.Fuzz(func(t *testing.T, parameter string) {
		var req request
		if req.readClaims(parameter) == nil && req.Essential && len(req.ACR) == 0 {
			t.Fatalf("%+v", req)
		}
	})
}
