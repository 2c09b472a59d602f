// git cadence adds this file to a scratch copy of a package, under that package's name.
package alter

import (
	cadenceOS "os"
	cadenceSync "sync"
)

var cadenceOnce cadenceSync.Once
var cadenceLetters []byte

// The switch is read before the tests start, so that none of them counts what that allocates.
func init() { cadenceSwitch(0) }

// cadenceSwitch returns the letter that says how a function is to be altered, and notes who has asked.
func cadenceSwitch(number int) byte {
	cadenceOnce.Do(func() {
		// Runs that go side by side have a subfolder each.
		folder := "SWITCH_FOLDER" + "/" + cadenceOS.Getenv("CADENCE_SWITCH")
		reader := "/read-by-a-test"
		if run := cadenceOS.Getenv("CADENCE_RUN"); run != "" && run != "nested" {
			reader = "/read-by-a-build"
		}
		if letters, err := cadenceOS.ReadFile(folder + "/letters"); err == nil {
			cadenceLetters = letters
			_ = cadenceOS.WriteFile(folder+reader, nil, 0600)
		}
	})
	if number < len(cadenceLetters) {
		return cadenceLetters[number]
	}
	return '-'
}
