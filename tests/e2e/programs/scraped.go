// Serves /debug/pprof on the address in its argument, and prints its port. Each request to /work
// allocates one mebibyte, waits once on a channel, and spins.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"time"
)

var kept [][]byte

//go:noinline
func allocate() {
	kept = append(kept, make([]byte, 1<<20))
}

// Sends only once the receiver is waiting. On a busy machine a timer could be done before that.
func release(signal chan bool) {
	for {
		time.Sleep(20 * time.Millisecond)
		select {
		case signal <- true:
			return
		default:
		}
	}
}

//go:noinline
func await() {
	signal := make(chan bool)
	go release(signal)
	<-signal
}

//go:noinline
func spin() {
	for end := time.Now().Add(200 * time.Millisecond); time.Now().Before(end); {
	}
}

func main() {
	// At any other rate, an old Go first finishes the gap that it drew at the default one.
	runtime.MemProfileRate = 1
	runtime.SetBlockProfileRate(1)
	kept = make([][]byte, 0, 100)
	allocate()
	runtime.GC()
	http.HandleFunc("/work", func(http.ResponseWriter, *http.Request) {
		allocate()
		await()
		spin()
		// The heap profile is as of the last collection.
		runtime.GC()
	})
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	log.Fatal(http.Serve(listener, nil))
}
