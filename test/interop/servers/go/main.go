// The weather example on the Go SDK. Usage: go-server <port>|stdio
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	cities  = []string{"Lima", "Nairobi", "Oslo"}
	celsius = map[string]float64{"Lima": 19, "Nairobi": 24, "Oslo": 4}
	notes   atomic.Int64
)

type object = map[string]any

type reading struct {
	City    string  `json:"city"`
	Celsius float64 `json:"celsius"`
}

type note struct {
	Text string `json:"text"`
}

func requiring(name string, schema object) object {
	return object{"type": "object", "properties": object{name: schema}, "required": []string{name}}
}

func say(format string, values ...any) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf(format, values...)}}}, nil, nil
}

func plainText(uri, text string) (*mcp.ReadResourceResult, error) {
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, MIMEType: "text/plain", Text: text}}}, nil
}

func complete(_ context.Context, request *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
	values := []string{}
	for _, city := range cities {
		if request.Params.Argument.Name == "city" && strings.HasPrefix(city, request.Params.Argument.Value) {
			values = append(values, city)
		}
	}
	return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: values}}, nil
}

func addTools(server *mcp.Server) {
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	destructive := true

	mcp.AddTool(server, &mcp.Tool{Name: "list_cities", Description: "Names the cities.", Annotations: readOnly},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return say("%s", strings.Join(cities, ", "))
		})
	mcp.AddTool(server, &mcp.Tool{
		Name: "get_weather", Description: "Reads a temperature.", Annotations: readOnly,
		InputSchema: requiring("city", object{"type": "string", "enum": cities}),
	}, func(_ context.Context, _ *mcp.CallToolRequest, in map[string]string) (*mcp.CallToolResult, reading, error) {
		return nil, reading{in["city"], celsius[in["city"]]}, nil
	})
	mcp.AddTool(server, &mcp.Tool{
		Name: "get_alerts", Description: "Lists alerts.", Annotations: readOnly,
		InputSchema: requiring("region", object{"type": "string", "x-mcp-header": "Region"}),
	}, func(_ context.Context, _ *mcp.CallToolRequest, in object) (*mcp.CallToolResult, any, error) {
		return say("No alerts in %s.", in["region"])
	})
	mcp.AddTool(server, &mcp.Tool{Name: "poll_stations", Description: "Reports progress.", Annotations: readOnly},
		func(ctx context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			token := request.Params.GetProgressToken()
			for done := 1; token != nil && done <= len(cities); done++ {
				progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(done), Total: float64(len(cities))}
				if err := request.Session.NotifyProgress(ctx, progress); err != nil {
					return nil, nil, err
				}
			}
			return say("Every station answered.")
		})
	mcp.AddTool(server, &mcp.Tool{Name: "add_note", Description: "Counts a note."},
		func(context.Context, *mcp.CallToolRequest, note) (*mcp.CallToolResult, any, error) {
			return say("Counted note %d.", notes.Add(1))
		})
	mcp.AddTool(server, &mcp.Tool{
		Name: "delete_notes", Description: "Deletes every note.", Annotations: &mcp.ToolAnnotations{DestructiveHint: &destructive},
	}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return say("Deleted %d notes.", notes.Swap(0))
	})
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "weather-go", Version: "1.0.0"}, &mcp.ServerOptions{CompletionHandler: complete})
	addTools(server)
	server.AddResource(&mcp.Resource{Name: "notes", URI: "weather://notes", MIMEType: "text/plain"},
		func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return plainText(request.Params.URI, fmt.Sprintf("%d notes", notes.Load()))
		})
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "station", URITemplate: "weather://stations/{city}", MIMEType: "text/plain"},
		func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			degrees, known := celsius[strings.TrimPrefix(request.Params.URI, "weather://stations/")]
			if !known {
				return nil, mcp.ResourceNotFoundError(request.Params.URI)
			}
			return plainText(request.Params.URI, fmt.Sprintf("%g °C", degrees))
		})
	server.AddPrompt(&mcp.Prompt{Name: "packing_list", Description: "Asks what to pack.", Arguments: []*mcp.PromptArgument{{Name: "city", Required: true}}},
		func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			question := &mcp.TextContent{Text: "What should I pack for " + request.Params.Arguments["city"] + "?"}
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: question}}}, nil
		})
	return server
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go-server <port>|stdio")
	}
	server := newServer()
	if os.Args[1] == "stdio" {
		if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
			log.Fatal(err)
		}
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	http.Handle("/mcp", http.NewCrossOriginProtection().Handler(handler))
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}
