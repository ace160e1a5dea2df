package feed

import "bufio"

// Text is a frame as an event stream carries it. Its properties may be megabytes,
// so they stay where they were encoded and are never joined to the rest.
type Text struct {
	head       string
	properties []byte
}

const tail = "}\n\n"

func encode(id, frameType string, properties []byte) Text {
	if id == "" {
		return Text{`data: {"type":"` + frameType + `","properties":`, properties}
	}
	return Text{"id: " + id + "\n" + `data: {"id":"` + id + `","type":"` + frameType + `","properties":`, properties}
}

func (t Text) size() int { return len(t.head) + len(t.properties) + len(tail) }

// Send writes the frame to w, whose Flush returns any error.
func (t Text) Send(w *bufio.Writer) {
	_, _ = w.WriteString(t.head)
	_, _ = w.Write(t.properties)
	_, _ = w.WriteString(tail)
}
