// A probe for github.com/modelcontextprotocol/go-sdk. Build it inside your own module, whose SDK version it then uses.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log"
	"net/http"
	"os"
	"runtime/debug"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const sdk = "github.com/modelcontextprotocol/go-sdk"

type call struct {
	Method string
	Params json.RawMessage
}

func listAll[Item any](member string, pages iter.Seq2[Item, error]) (any, error) {
	items := []Item{}
	for item, err := range pages {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return map[string]any{member: items}, nil
}

func send[Params, Result any](ctx context.Context, c call, method func(context.Context, *Params) (Result, error)) (any, error) {
	var params Params
	if err := json.Unmarshal(c.Params, &params); err != nil {
		return nil, err
	}
	return method(ctx, &params)
}

// callTool hands the arguments on as they came, since decoding them into any would round large integers.
func callTool(ctx context.Context, session *mcp.ClientSession, c call) (any, error) {
	var params struct {
		Name      string
		Arguments json.RawMessage
	}
	if err := json.Unmarshal(c.Params, &params); err != nil {
		return nil, err
	}
	request := mcp.CallToolParams{Name: params.Name}
	if params.Arguments != nil {
		request.Arguments = params.Arguments
	}
	return session.CallTool(ctx, &request)
}

func perform(ctx context.Context, session *mcp.ClientSession, c call) (any, error) {
	switch c.Method {
	case "tools/list":
		return listAll("tools", session.Tools(ctx, nil))
	case "prompts/list":
		return listAll("prompts", session.Prompts(ctx, nil))
	case "resources/list":
		return listAll("resources", session.Resources(ctx, nil))
	case "resources/templates/list":
		return listAll("resourceTemplates", session.ResourceTemplates(ctx, nil))
	case "tools/call":
		return callTool(ctx, session, c)
	case "prompts/get":
		return send(ctx, c, session.GetPrompt)
	case "resources/read":
		return send(ctx, c, session.ReadResource)
	case "completion/complete":
		return send(ctx, c, session.Complete)
	}
	return nil, fmt.Errorf("this probe cannot call %s", c.Method)
}

func sdkVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == sdk {
				return module.Version
			}
		}
	}
	return "unknown"
}

func decline(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	return &mcp.ElicitResult{Action: "decline"}, nil
}

// browse stands in for the browser: the authorization server redirects at once.
func browse(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := browser.Get(args.URL)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	back, err := response.Location()
	if err != nil {
		return nil, err
	}
	query := back.Query()
	return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
}

type identity struct{ ClientMetadataURL, Issuer, ClientID, ClientSecret string }

func authorizer(given identity) (*auth.AuthorizationCodeHandler, error) {
	const redirect = "http://localhost/callback"
	metadata := oauthex.ClientRegistrationMetadata{ClientName: sdk, RedirectURIs: []string{redirect}}
	config := auth.AuthorizationCodeHandlerConfig{
		RedirectURL:                     redirect,
		AuthorizationCodeFetcher:        browse,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &metadata},
	}
	if given.ClientMetadataURL != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: given.ClientMetadataURL}
	}
	if given.ClientID != "" {
		secret := oauthex.ClientSecretAuth{ClientSecret: given.ClientSecret}
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: given.ClientID, ClientSecretAuth: &secret, Issuer: given.Issuer}
	}
	return auth.NewAuthorizationCodeHandler(&config)
}

func main() {
	var input struct {
		Calls []call
		OAuth identity
	}
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	handler, err := authorizer(input.OAuth)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	client := mcp.NewClient(&mcp.Implementation{Name: sdk, Version: sdkVersion()}, &mcp.ClientOptions{ElicitationHandler: decline})
	session, refusal := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: os.Args[len(os.Args)-1], OAuthHandler: handler}, nil)
	if refusal == nil {
		defer session.Close()
	}
	for _, c := range input.Calls {
		result, err := any(nil), refusal
		if refusal == nil {
			result, err = perform(ctx, session, c)
		}
		line := map[string]any{"result": result}
		if err != nil {
			line = map[string]any{"error": err.Error()}
		}
		if err := json.NewEncoder(os.Stdout).Encode(line); err != nil {
			log.Fatal(err)
		}
	}
}
