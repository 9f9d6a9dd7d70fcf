// Takes frames apart: SLIP (RFC 1055) around a sequence number, a command, a payload and a CRC-32.
// Every END byte starts afresh, so damage never reaches past one frame.
module wf_frame_rx (
    input logic       clk,
    input logic       rst_n,
    input logic [7:0] in_data,
    input logic       in_valid, // at most one cycle in twelve

    output logic [7:0] number,
    output logic [7:0] command,
    output logic [7:0] data,     // the payload, and then the four bytes of the checksum
    output logic       valid,
    output logic       ended,    // one cycle, and the next two go with it
    output logic       sound,
    output logic       damaged
);
  localparam logic [7:0] END = 8'hc0, ESC = 8'hdb, ESC_END = 8'hdc;
  localparam logic [31:0] RESIDUE = 32'hdebb20e3;  // of any message followed by its checksum

  logic escaped, decoded, checks;
  logic [5:0] seen;  // bit n: more than n bytes
  logic [31:0] remainder;

  assign valid = decoded && seen[1];
  assign sound = checks && seen[5];
  assign damaged = !sound && seen[0];

  wf_crc32 crc (
      .clk,
      .clear(ended),
      .add  (decoded),
      .data,
      .remainder
  );

  always_ff @(posedge clk) begin
    ended <= in_valid && in_data == END || !rst_n;
    decoded <= in_valid && in_data != END && in_data != ESC;
    data <= !escaped ? in_data : in_data == ESC_END ? END : ESC;
    checks <= remainder == RESIDUE;
    if (in_valid) escaped <= in_data == ESC;
    if (decoded) begin
      seen <= {seen[4:0], 1'b1};
      if (!seen[0]) number <= data;
      else if (!seen[1]) command <= data;
    end
    if (ended) begin
      seen <= '0;
      escaped <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  logic [10:0] recent;  // in_valid in the cycles before this one
  always_ff @(posedge clk) recent <= rst_n ? {recent[9:0], in_valid} : '0;

  always @(posedge clk) if (rst_n) begin
    if (in_valid) begin
      bytes_are_spaced: assert (recent == '0)
        else $error("in_valid may be high in at most one cycle in twelve.");
    end
  end
`endif
endmodule
