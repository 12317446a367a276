// A goroutine that naps for a minute.
package main

import "time"

func main() {
	println("ready")
	for i := 0; i < 6000; i++ {
		time.Sleep(10 * time.Millisecond)
	}
}
