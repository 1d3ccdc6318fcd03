package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/umad"
)

const bareFlag = "time-smps"

// timeSMPs prints the seconds that an SMP takes with no manager behind it, four at a time. It runs inside ibsim-run,
// and reads LFT blocks of the nearest switch.
func timeSMPs() {
	const smps, window = 20_000, 4
	if os.Getenv("IBSIM_SOCKNAME") == "" {
		log.Fatal("this is only for ibsim")
	}
	port := must(umad.OpenBeside(""))
	client := madclient.New(madclient.Config{Transport: port, Now: time.Now, Window: window})
	began := time.Now()
	check(madclient.Each(client, make([]struct{}, smps), func(_ struct{}, done func()) {
		client.Get(mad.DRPath{1}, mad.AttrLFT, 0, func(_ *mad.Data, err error) {
			check(err)
			done()
		})
	}))
	fmt.Println(time.Since(began).Seconds() / smps)
	port.Close()
	umad.ExitIfLoaded(0)
}
