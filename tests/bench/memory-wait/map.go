// map KEYS SECONDS: looks up random keys. It prints as tests/support/memory_workload.c does.
package main

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

func userTime() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano()
}

func main() {
	size, _ := strconv.ParseUint(os.Args[1], 10, 64)
	duration, _ := time.ParseDuration(os.Args[2] + "s")
	table := make(map[uint64]uint64, size)
	for i := uint64(0); i < size; i++ {
		table[i] = i
	}
	fmt.Println("ready")
	start, end := userTime(), time.Now().Add(duration)
	var seed, total, done uint64
	for ; time.Now().Before(end); done += 10000 {
		for i := 0; i < 10000; i++ {
			seed = seed*6364136223846793005 + 1442695040888963407
			total += table[(seed>>32)*size>>32]
		}
	}
	fmt.Println(float64(userTime()-start) / float64(done))
}
