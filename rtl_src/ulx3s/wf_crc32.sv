// The CRC-32 of zlib, a bit a cycle: `remainder` is right nine cycles after `add`.
// The checksum is its complement.
module wf_crc32 (
    input  logic        clk,
    input  logic        clear,
    input  logic        add,
    input  logic [ 7:0] data,
    output logic [31:0] remainder
);
  logic [7:0] bits;
  logic [3:0] count;  // 8 when idle

  always_ff @(posedge clk) begin
    if (!count[3]) begin
      remainder <= remainder >> 1 ^ (remainder[0] != bits[0] ? 32'hedb88320 : '0);
      bits <= bits >> 1;
      count <= count + 1'b1;
    end
    if (add) begin
      bits  <= data;
      count <= 4'd0;
    end
    if (clear) begin
      remainder <= '1;
      count <= 4'd8;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (!clear) begin
    if (add) begin
      last_byte_is_done: assert (count >= 4'd7)
        else $error("Bytes must be added at least eight cycles apart.");
    end
  end
`endif
endmodule
