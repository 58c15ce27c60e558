// A probe for github.com/modelcontextprotocol/go-sdk. Build it inside your own module, whose SDK version it then uses.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log"
	"os"
	"runtime/debug"

	"github.com/modelcontextprotocol/go-sdk/mcp"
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
		return send(ctx, c, session.CallTool)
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

func main() {
	var input struct{ Calls []call }
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	client := mcp.NewClient(&mcp.Implementation{Name: sdk, Version: sdkVersion()}, &mcp.ClientOptions{ElicitationHandler: decline})
	session, refusal := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: os.Args[len(os.Args)-1]}, nil)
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
